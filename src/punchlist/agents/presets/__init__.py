"""The agent CLIs that work by name. Each runs unattended, with our tools. Only in a sandbox may it run commands."""

from . import claude, codex, copilot, gemini, opencode

PRESETS = {
    "claude": claude.PRESET,
    "codex": codex.PRESET,
    "gemini": gemini.PRESET,
    "copilot": copilot.PRESET,
    "opencode": opencode.PRESET,
}
