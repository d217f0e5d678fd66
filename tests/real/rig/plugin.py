"""A Claude Code plugin that raises a notification of its own at the start of each turn."""

import json
from pathlib import Path

from .home import Home

MODULE = """\
export const register = (on) => {
  on('turn.start', async ($, event, next) => {
    await $.ui.notify('The tests passed', { title: 'CI' })
    return next(event)
  })
}
"""


def notifying_plugin(home: Home) -> Path:
    """Writes the plugin, and returns its folder for `--plugin-dir`."""
    home.write("ci/.claude-plugin/plugin.json", json.dumps({"name": "ci"}))
    home.write("ci/hooks/hooks.json", json.dumps({"modules": ["./register.ts"]}))
    home.write("ci/hooks/register.ts", MODULE)
    return home.path / "ci"
