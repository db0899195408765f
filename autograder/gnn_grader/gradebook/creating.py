"""Makes an empty gradebook."""

from pathlib import Path

from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from nbgrader import api, dbutil
from sqlalchemy import URL, create_engine

from gnn_grader.gradebook.book import database_errors


def create_gradebook(path: Path) -> None:
    """nbgrader would get the schema's version from `alembic`, which fails unless that is on the PATH."""
    engine = create_engine(URL.create("sqlite", database=str(path)))
    with database_errors(), engine.begin() as connection:
        api.Base.metadata.create_all(connection)
        MigrationContext.configure(connection).stamp(ScriptDirectory(dbutil.ALEMBIC_DIR), "head")
    engine.dispose()
