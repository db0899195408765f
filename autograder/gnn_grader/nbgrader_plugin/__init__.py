"""Puts our grader and our one mark behind nbgrader's commands and the Formgrader.

nbgrader has no setting for another converter, nor for what the Formgrader lists, so their methods are wrapped.
A wrapper acts only under a configuration that asks for it.
"""

from traitlets.config import Config

from gnn_grader.gradebook.releasing import RELEASE_STEPS
from gnn_grader.nbgrader_plugin import converters, formgrader
from gnn_grader.nbgrader_plugin.export import FinalMarks


def take_over(config: Config) -> None:
    config.GenerateAssignment.preprocessors = RELEASE_STEPS
    config.ExportApp.setdefault("plugin_class", FinalMarks)
    converters.install()
    formgrader.install()
