"""Prometheus's own checker, and the shipped alert rules."""

import re
import subprocess
from pathlib import Path

import yaml

FOLDER = Path(__file__).parents[2] / "deploy" / "prometheus"


def promtool(*arguments, text=None):
    result = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True, cwd=FOLDER)
    assert result.returncode == 0, result.stdout + result.stderr


def check_metrics(text):
    promtool("check", "metrics", text=text)


def samples(text):
    pairs = (line.rpartition(" ") for line in text.splitlines() if not line.startswith("#"))
    return {series: float(value) for series, _, value in pairs}


def rules(group=None):
    groups = yaml.safe_load((FOLDER / "floorwatch.rules.yml").read_text())["groups"]
    return [rule for each in groups if group is None or each["name"] == f"floorwatch-{group}" for rule in each["rules"]]


def rule_metrics(group):
    """The metrics that a group of rules relies on."""
    return {name for rule in rules(group) for name in re.findall(r"floorwatch_\w+", rule["expr"])}
