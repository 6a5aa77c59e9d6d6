from support.both_stores import new_project, project  # noqa: F401
