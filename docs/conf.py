"""Sphinx's settings for `make docs`. The pages are plain Markdown, so that they read as well in the repository."""

import shutil
from pathlib import Path

import typer

from orchestrator.commands import COMMANDS
from orchestrator.main import command_line

# The sidebar. A page that is missing here fails the build.
CONTENTS = {
    "Learn": ["tutorial", "how-to/which-cheek", "how-to/reclining-figures", "how-to/longest-bodies", "glossary"],
    "Bring in": ["sources", "catalogues", "imports"],
    "Ask": ["explorer", "search", "sql", "traits", "characters", "export", "library"],
    "Compare": ["analyses", "poses", "proportions", "paper-differences"],
    "Models": ["model-card", "models", "evaluation", "training", "../recipes/README"],
    "Operate": ["commands", "cluster", "docker", "speed", "../CHANGELOG"],
    "Contribute": ["architecture", "../CONTRIBUTING"],
}

project = "artpose"
extensions = ["myst_parser"]
root_doc = "README"
include_patterns = ["*.md", "docs/**.md", "recipes/README.md"]
myst_heading_anchors = 3
smartquotes = False

html_theme = "furo"
html_title = "artpose"
html_copy_source = False
html_show_copyright = False
html_use_index = False


def contents():
    """Return the sidebar as hidden tables of contents."""
    tables = ""
    for caption, pages in CONTENTS.items():
        entries = "\n".join(f"docs/{page}" for page in pages)
        tables += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n{entries}\n```\n"
    return tables


def command_help(name, command):
    """Return a command's `--help` as Markdown, or that of each of its subcommands."""
    context = typer.Context(command, info_name=name)
    if hasattr(command, "commands"):
        # Resolving loads a subcommand that is imported only when it is typed.
        resolved = [command.resolve_command(context, [word]) for word in list(command.commands)]
        return "".join(command_help(f"{name} {word}", subcommand) for word, subcommand, _ in resolved)
    usage = " ".join(command.collect_usage_pieces(context))
    records = [parameter.get_help_record(context) for parameter in command.params]
    options = "".join(f"- `{option}` {text}\n" for option, text in filter(None, records))
    return f"\n### {name}\n\n`{name} {usage}`\n\n{command.help}\n\n{options}"


def command_reference():
    """Return every command's options, as the program gives them."""
    reference = "\n## Every command\n"
    for name in COMMANDS:
        group = typer.main.get_command(command_line(name))
        reference += command_help(f"artpose {name}", group.commands[name])
    return reference


def add_generated_text(_app, page, source):
    if page == root_doc:
        source[0] += contents()
    elif page == "docs/commands":
        source[0] += command_reference()


def write_index(app, error):
    if not error:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.connect("source-read", add_generated_text)
    app.connect("build-finished", write_index)
