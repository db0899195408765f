from .book import LessonBook as LessonBook
from .config import configure as configure
from .marking import set_mark as set_mark
from .reading import iter_records as iter_records
from .reading import read_records as read_records
from .recording import record_all as record_all
from .recording import settled_records as settled_records
from .releasing import release_lesson as release_lesson
