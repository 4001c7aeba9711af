"""Tests of how a study's settings are expanded and validated."""

from tests.support.projects import assert_problem


def get_expanded_settings(client, project, **settings):
    accepted = client.request_json("POST", f"/projects/{project}/studies", settings)
    study = client.get_json(f"/studies/{accepted['id']}")
    client.request_json("DELETE", f"/studies/{accepted['id']}")
    return study["settings"], [(run["label"], run["intervals"]) for run in study["runs"]]


def test_preset_expands_to_published_design_and_explicit_settings_override_it(client, study):
    project = study["project_id"]
    settings, runs = get_expanded_settings(client, project, preset="ruijin")
    assert runs == [(name, interval_count) for name in ("bp", "rf", "dbn") for interval_count in (4, 8, 12, 16, 20)]
    assert (settings["validation"], settings["counting"], settings["classes"]["count"]) == ("spatial", "area", 5)
    settings, runs = get_expanded_settings(client, project, preset="zhidan", validation="paper", intervals=[6])
    assert runs == [(name, 6) for name in ("lrc_dbn", "rf", "lr", "svm")]
    assert (settings["validation"], settings["models"][1]["trees"]) == ("cell", 800)
    assert get_expanded_settings(client, project, **settings)[0] == settings
    assert (
        get_expanded_settings(client, project, preset="changbai", classes={"method": "equal"})[0]["classes"]["count"]
        == 4
    )


def test_sweep_expands_to_one_model_per_combination(client, study):
    sweep = {"layers": [[20], [20, 40]], "encoding": ["frequency_ratio", "none"]}
    _, runs = get_expanded_settings(client, study["project_id"], models=[{"name": "lrc_dbn", "sweep": sweep}])
    assert [label for label, _ in runs] == [
        f"lrc_dbn (encoding {encoding}, layers {layers})"
        for layers in sweep["layers"]
        for encoding in sweep["encoding"]
    ]


def test_settings_with_wrong_factor_names_return_422(client, study):
    def post_study(**settings):
        return client.post(f"/projects/{study['project_id']}/studies", json=settings)

    ahp_model = {"name": "ahp_icm", "factors": ["slope", "lithology"], "matrix": [[1, 1], [1, 1]]}
    assert_problem(post_study(models=[ahp_model]), 422, "factor_not_compared", "“elevation”")
    assert_problem(post_study(models=[ahp_model | {"factors": ["slope", "rock"]}]), 422, "unknown_factor", "“rock”")
    assert_problem(post_study(edges={"Slope": [5]}), 422, "unknown_factor", "“slope”")
