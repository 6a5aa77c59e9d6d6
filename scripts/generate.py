"""Write the files that follow from the declarations of the tools and the commands: `make generate`."""

import argparse
import json
import re
from pathlib import Path

from punchlist import __version__
from punchlist.interfaces.cli import main
from punchlist.interfaces.tools import catalog, table

ROOT = Path(__file__).parents[1]
MANIFEST = "editors/vscode/package.json"
MARK = "<!-- Written by `make generate`. Change the declarations, not this page. -->"


def cell(text):
    return text.replace("|", "\\|")


def argument_rows(schema, prefix=""):
    for name, argument in schema["properties"].items():
        inner = argument.get("items", argument)
        kind = f"list of {inner['type']}" if inner is not argument else argument["type"]
        kind = ", ".join(f"`{word}`" for word in argument.get("enum", ())) or kind
        required = " (required)" if name in schema.get("required", ()) else ""
        yield f"| `{prefix}{name}`{required} | {kind} | {cell(argument.get('description', ''))} |"
        if "properties" in inner:
            yield from argument_rows(inner, f"{prefix}{name}{'[]' if inner is not argument else ''}.")


def tools_page():
    lines = ["# Tools", "", MARK, "", "[Connecting agents](agents.md) says how to serve them.", ""]
    for tool_set in catalog.named(",".join(catalog.SET_NAMES)):
        lines += [f"## The set `{tool_set.name}`", ""]
        for tool in tool_set.tools:
            hint = " Read-only." if tool.read_only else " Destructive." if tool.destructive else ""
            lines += [f"### {tool.name}", "", tool.description + hint, ""]
            lines += ["| Argument | Type | Meaning |", "|---|---|---|", *argument_rows(tool.schema), ""]
    return "\n".join(lines)


def option_table(options):
    rows = []
    for flags, settings in options:
        value = settings.get("metavar") or "|".join(settings.get("choices", ()))
        spelled = f"{', '.join(flags)} {value}".strip() if flags[0].startswith("-") else value
        if settings.get("help") not in (None, argparse.SUPPRESS):
            rows.append(f"| `{cell(spelled)}` | {cell(settings['help'])} |")
    return ["| Option | Meaning |", "|---|---|", *rows, ""] if rows else []


def commands_page():
    lines = ["# Commands", "", MARK, "", "These options go before or after any command:", ""]
    lines += option_table(main.EVERYWHERE)
    lines += [
        'With `--json`, stdout is one document: a task, `{"tasks": […], "total": N}`, or',
        '`{"error": {"code", "message"}}`. Warnings go to stderr. The exit code is 0 when done, 1 when refused or',
        "failed, 2 for wrong usage, and 3 when no task is ready.",
        "",
    ]
    for heading, group in main.GROUPS.items():
        lines += [f"## {heading}", ""]
        for name in group:
            command = main.load(name)
            example = f"punchlist {name} {command.example}".strip()
            lines += [f"### {name}", "", command.description, "", "```sh", example, "```", ""]
            lines += option_table(command.options)
    return "\n".join(lines)


def editor_manifest():
    manifest = json.loads((ROOT / MANIFEST).read_text(encoding="utf-8"))
    manifest["version"] = __version__
    manifest["contributes"]["languageModelTools"] = [
        {
            "name": tool.name,
            "displayName": re.sub(r"[A-Z]", r" \g<0>", tool.name).capitalize(),
            "modelDescription": tool.description,
            "userDescription": tool.description,
            "toolReferenceName": tool.name,
            "canBeReferencedInPrompt": True,
            "icon": "$(checklist)",
            "tags": ["tasks", *["destructive"] * tool.destructive],
            "inputSchema": tool.schema,
        }
        for tool in table.TOOLS.tools
    ]
    return json.dumps(manifest, indent=2) + "\n"


def editor_prompt():
    tools = " ".join(f"#tool:{tool.name}" for tool in table.TOOLS.tools)
    front = "---\nname: AgentTask\ndescription: Plan and work from the shared task list\n---"
    return f"{front}\n{table.TOOLS.instructions}\n\nThe tools: {tools}\n"


FILES = {
    "docs/tools.md": tools_page,
    "docs/commands.md": commands_page,
    MANIFEST: editor_manifest,
    "editors/vscode/prompts/AgentTask.prompt.md": editor_prompt,
}

if __name__ == "__main__":
    for name, text in FILES.items():
        (ROOT / name).write_bytes(text().encode())
