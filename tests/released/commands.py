#!/usr/bin/env python3
"""Prints, as JSON, every command of the installed programs with its arguments and flags, as `--help` gives them."""

import json
import re
import subprocess


def section(page: str, title: str) -> list[str]:
    """The entries under one heading of a help page, each on one line."""
    found = re.search(rf"^{title}:\n((?:(?: .*)?\n)*)", page, re.MULTILINE)
    entries = re.split(r"\n(?= {2,6}\S)", found[1]) if found else []
    return [" ".join(entry.split()) for entry in entries if entry.strip()]


def choices(entry: str) -> list[str]:
    listed = re.search(r"\[possible values: ([^]]*)\]", entry)
    return listed[1].split(", ") if listed else re.findall(r" - ([\w-]+):", entry.partition("Possible values:")[2])


def describe(words: list[str]) -> dict[str, object]:
    page = subprocess.run(["aumos-supervisor", *words, "--help"], capture_output=True, text=True, check=True).stdout
    flags = {}
    for entry in section(page, "Options"):
        if flag := re.match(r"(?:-\w, )?(--[\w-]+)( \[?<)?", entry):
            flags[flag[1]] = {"takesValue": flag[2] is not None, "choices": choices(entry)}

    arguments = section(page, "Arguments")
    usage = page.partition("Usage:")[2].partition("\n")[0]
    required = re.findall(r"(?<= )--[\w-]+", usage)
    required += [f"argument {place}" for place, entry in enumerate(arguments, 1) if entry.startswith("<")]

    names = [entry.split()[0] for entry in section(page, "Commands")]
    return {
        "flags": flags,
        "arguments": [{"choices": choices(entry)} for entry in arguments],
        "required": required,
        "commands": {name: describe([*words, name]) for name in names if name != "help"},
    }


def setup_words() -> list[str]:
    """`aumos-setup` has one page, written by hand."""
    page = subprocess.run(["aumos-setup", "--help"], capture_output=True, text=True, check=True).stdout
    return sorted({*re.findall(r"--[a-z-]+", page), *re.findall(r"aumos-setup ([a-z]+)", page)})


print(json.dumps({"aumos-supervisor": describe([]), "aumos-setup": setup_words()}))
