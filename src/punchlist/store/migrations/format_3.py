"""Format 3: check runs, findings and the dispatcher's state become rows."""

SCHEMA = """
-- A path may have a comma, so the unit separator now stands between a task's paths.
UPDATE tasks SET paths = replace(paths, ',', '\x1f') WHERE paths <> ''
"""
