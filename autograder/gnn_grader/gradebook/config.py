"""A course's nbgrader_config.py: what it says, and how it puts our grader behind nbgrader's commands."""

import re
import sys
from pathlib import Path
from urllib.parse import quote

from traitlets.config import Config, ConfigFileNotFound, PyFileConfigLoader

from gnn_grader.course import GRADEBOOK_FILE
from gnn_grader.errors import UserError
from gnn_grader.model.settings import CONFIG_FILE, GraderSettings

_DEFAULT = GraderSettings()
CONFIG_TEMPLATE = f"""\
from gnn_grader.gradebook import configure

c = get_config()  # noqa: F821

# Puts gnn-grader behind `nbgrader autograde` and the Formgrader. Without this line they run
# students' code unconfined.
configure(c, __file__)

c.CourseDirectory.course_id = "gnn"
# On a JupyterHub, name a folder that students can reach.
c.Exchange.root = c.CourseDirectory.root + "/exchange"

# Limits for one exercise of one student:
# c.GnnGrader.cpu_seconds = {_DEFAULT.cpu_seconds:g}
# c.GnnGrader.memory_mb = {_DEFAULT.memory_mb}
# c.GnnGrader.threads = {_DEFAULT.threads}
# c.GnnGrader.output_mb = {_DEFAULT.output_mb}

# Limits for one submitted file: its size, and its levels of folders or of JSON:
# c.GnnGrader.file_mb = {_DEFAULT.file_mb:g}
# c.GnnGrader.nesting = {_DEFAULT.nesting}

# Only where the grader says that it cannot confine student code. That code can then read and
# change whatever you can, the gradebook included.
# c.GnnGrader.unconfined = True
"""


def configure(config: Config, config_file: str) -> None:
    """Makes nbgrader release, grade and report this course's lessons our way. A course's config file calls it."""
    _place(config, Path(config_file).parent)
    config.GnnGrader.engine = True
    # Our own commands read the file too, and start the runner before they pay for importing nbgrader.
    if "nbgrader" in sys.modules:
        from gnn_grader.nbgrader_plugin import take_over

        take_over(config)


def load_config(root: Path) -> Config:
    """The course's nbgrader configuration, as nbgrader's commands would read it in that folder."""
    if re.search(r"\[.+\]", str(root.resolve())):
        raise UserError(f"nbgrader cannot work in {root.resolve()}, which has [brackets]. Rename the folder.")
    try:
        config = PyFileConfigLoader(CONFIG_FILE, path=str(root)).load_config()
    except ConfigFileNotFound:
        config = Config()
    except Exception as error:  # The file is the instructor's own Python.
        raise UserError(f"Cannot read {root / CONFIG_FILE}: {type(error).__name__}: {error}") from error
    _place(config, root)
    return config


def grader_settings(config: Config) -> GraderSettings:
    given = {name: value for name, value in config.GnnGrader.items() if name != "engine"}
    return GraderSettings.checked(given, CONFIG_FILE, "c.GnnGrader")


def _place(config: Config, root: Path) -> None:
    config.CourseDirectory.root = str(root := root.resolve())
    # nbgrader pastes the path into a URL, where these characters have a meaning.
    if re.search("[?%]", str(root)) and "db_url" not in config.CourseDirectory:
        from sqlalchemy import URL

        file = f"file:{quote((root / GRADEBOOK_FILE).as_posix())}"
        config.CourseDirectory.db_url = URL.create(
            "sqlite", database=file, query={"uri": "true"}
        ).render_as_string()
