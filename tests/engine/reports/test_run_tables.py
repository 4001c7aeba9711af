from headscarp.reports.run_tables import build_model_labels


def test_model_labels_show_only_settings_that_differ():
    models_with_long_settings = [{"name": "ahp_icm", "factors": ["a" * 70, name]} for name in "bbcb"]
    models = [{"name": "fr"}, {"name": "rf", "trees": 5}, {"name": "rf", "trees": 9}, *models_with_long_settings]
    assert build_model_labels(models) == [
        "fr",
        "rf (trees 5)",
        "rf (trees 9)",
        *(f"ahp_icm (factors {n})" for n in "1121"),
    ]
