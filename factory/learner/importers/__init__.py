"""Session files of any known format, as one stream of messages."""

from factory.learner.importers.detect import Transcript, open_transcript, session_files

__all__ = ["Transcript", "open_transcript", "session_files"]
