from support.plain_environment import plain_environment  # noqa: F401
