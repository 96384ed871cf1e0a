from tests.support.prometheus import FOLDER, promtool, rules


def test_every_alert_rule_is_tested_and_passes():
    promtool("test", "rules", "floorwatch.test.yml")
    tests = (FOLDER / "floorwatch.test.yml").read_text()
    assert not [rule["alert"] for rule in rules() if rule["alert"] not in tests]


def test_prometheus_takes_the_example_config():
    promtool("check", "config", "--syntax-only", "prometheus.yml")
