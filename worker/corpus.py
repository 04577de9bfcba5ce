"""What a corpus worker imports: every module with a corpus job."""

import worker.analyses
import worker.characters
import worker.endings  # noqa: F401
