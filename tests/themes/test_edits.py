"""Renaming, merging and hiding in Python."""

import networkx
import numpy as np
import pytest

import jaxnrt
from jaxnrt import report
from tests.themes import field


def test_edits_hold_in_every_table_plot_and_saved_model(tmp_path):
    model = field.model()
    before = model.themes()
    sizes, shares = before.table.documents, before.doc_themes
    before.rename({0: "Sailing"}).merge(2, 0).hide(1)
    model.save(tmp_path / "model.npz")
    model = jaxnrt.load(tmp_path / "model.npz")
    themes = model.themes()
    assert themes.table.documents.to_dict() == {2: sizes[0] + sizes[2], 3: sizes[3]}
    assert set(themes.labels) == {1, 2, 3}
    np.testing.assert_allclose(themes.doc_themes[:, 2], shares[:, 0] + shares[:, 2])
    shown = {(2, "Sailing"), (3, themes.table.name[3])}
    for table in (themes.documents(), themes.trends()):
        assert set(zip(table.theme, table.name, strict=True)) == shown
    assert set(zip(themes.flows().target, themes.flows().target_name, strict=True)) == shown
    assert {*themes.bridges().theme, *themes.bridges().other_theme} == {2, 3}
    assert report.plot_themes(model).axes[0].get_yticklabels()[0].get_text() == "2  Sailing"
    assert len(report.plot_themes(model, "year").axes) == 2
    report.write_graphml(model, tmp_path / "graph", "themes")
    assert set(networkx.read_graphml(tmp_path / "graph").nodes("label")) == {
        (str(number), name) for number, name in shown
    }
    assert themes.reset().table.documents.equals(sizes)


def test_equal_names_merge_and_an_empty_one_goes_back():
    themes = field.model().themes()
    default = themes.table.name[0]
    themes.rename({0: "x", 1: "Arts", 3: " arts "}).rename({0: ""})
    assert themes.table.name.sort_index().to_dict() == {
        0: default,
        1: "Arts",
        2: themes.table.name[2],
    }


def test_regrouping_loses_no_edit():
    model = field.model()
    model.themes().rename({0: "Sailing"})
    assert len(model.themes(2)) == 2
    assert model.themes().table.name[0] == model.themes(4).table.name[0] == "Sailing"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda themes: themes.rename({0: "x", 4: "y"}), "no theme 4"),
        (lambda themes: themes.rename(["x"]), "must be a dict"),
        (lambda themes: themes.merge(1), "two themes or more"),
        (lambda themes: themes.hide(0, 1, 2, 3), "hide every theme"),
        (lambda themes: themes.trends("venue"), "columns are 'year'"),
        (lambda themes: themes.flows(["a"] * 400), "no dates"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(edit, cause, refused):
    themes = field.model().themes()
    with refused(cause):
        edit(themes)
    assert not themes.statistics.grouping.edits
