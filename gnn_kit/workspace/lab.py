"""Runs JupyterLab as a student needs it: saving often, with a live start page, and with no instructor's menus."""

import os
import shutil
import sysconfig
from pathlib import Path

from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.utils import url_path_join
from jupyterlab.labapp import LabApp
from nbformat import NO_CONVERT, read
from nbformat.sign import NotebookNotary
from tornado import web

from gnn_kit.workspace.lesson_map import map_html
from gnn_kit.workspace.standing import read_standings
from gnn_kit.workspace.start_page import START_PAGE, is_only_ours

_JUPYTER = Path(__file__).with_name("jupyter")
_INSTRUCTORS = ("formgrader", "validate_assignment", "assignment_list", "course_list")


def launch(folder: Path) -> None:
    os.chdir(folder)
    # So that `gnn-kit` is found in terminals, also when the environment is not activated.
    _put_first("PATH", sysconfig.get_path("scripts"))
    _put_first("JUPYTER_PATH", str(_JUPYTER))
    _trust(Path(START_PAGE))
    options = [
        f"--LabApp.default_url=/lab/tree/{START_PAGE}",
        f"--LabApp.app_settings_dir={_JUPYTER / 'settings'}",
        f"--ServerApp.root_dir={Path.cwd()}",
        "--allow-root",  # Containers run as root, where Jupyter would otherwise refuse to start.
    ]
    if os.name != "nt":
        # Left to itself, Jupyter may start a login shell, which resets the PATH.
        shell = os.environ.get("SHELL") or shutil.which("bash") or "sh"
        options.append(f"--ServerApp.terminado_settings={ {'shell_command': [shell]} }")
    switched_off = {f"nbgrader.server_extensions.{name}": False for name in _INSTRUCTORS}
    server = LabApp.make_serverapp(jpserver_extensions={"jupyterlab": True} | switched_off)
    server.initialize(options, starter_extension=LabApp.name)
    server.web_app.add_handlers(".*$", [(url_path_join(server.base_url, "gnn-kit/map"), _Map)])
    server.start()


class _Map(JupyterHandler):
    @web.authenticated
    def get(self) -> None:
        self.finish(map_html(read_standings(Path.cwd()), served=True))


def _put_first(variable: str, folder: str) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [folder, os.environ.get(variable)]))


def _trust(page: Path) -> None:
    """Jupyter runs the map's script only in a signed notebook."""
    if is_only_ours(page):
        NotebookNotary().sign(read(page, NO_CONVERT))
