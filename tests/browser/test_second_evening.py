"""JupyterLab as `gnn-kit start` opens it."""

import json
import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

FIRST = "def first_order(l_tilde, x, theta_0, theta_1):\n    return theta_0 * x + theta_1 * l_tilde @ x"


def test_a_pass_is_saved_and_the_open_map_shows_it_and_leads_back_to_the_next_exercise(course_lab):
    lab, page = course_lab, course_lab.page
    lab.expected_errors.add("CheckFailed")
    lab.open("start.ipynb")
    card = page.locator(".gnn-lesson", has_text="06 · GCN")
    expect(card).to_contain_text("0 of 12 passed")
    card.click()
    lab.wait_for("06_gcn/06_gcn.ipynb")
    lab.run(lab.index_of("open_lesson"))
    lab.run(answer := lab.index_of("def first_order"), FIRST)
    expect(lab.run(answer + 1)).to_contain_text("passed")

    page.get_by_role("tab", name="start.ipynb").click()
    expect(card).to_contain_text("1 of 12 passed, 1 written answer to do")
    assert FIRST in [
        "".join(cell["source"])
        for cell in json.loads((lab.folder / "06_gcn/06_gcn.ipynb").read_text())["cells"]
    ]

    lab.shut_down_kernels()
    lab.open("start.ipynb")
    expect(card).to_have_attribute("data-commandlinker-args", re.compile("two_parameters"))
    card.click()
    lab.wait_for("06_gcn/06_gcn.ipynb")
    expect(page.get_by_text("def two_parameters")).to_be_in_viewport()
    expect(lab.run(answer + 4)).to_contain_text("the set-up cell has not run yet. Choose Run > Run All Above")
    lab.command("notebook:run-all-above")
    expect(lab.run(answer + 4)).to_contain_text("not attempted yet")


def test_a_student_has_the_kits_command_and_none_of_the_instructors_menus(course_lab):
    course_lab.open("start.ipynb")
    assert "Nbgrader" not in course_lab.page.get_by_role("menubar").inner_text()
    said = course_lab.page.evaluate(
        """async () => {
            const terminal = await window.jupyterapp.serviceManager.terminals.startNew();
            let text = "";
            terminal.send({type: "stdin", content: ["gnn-kit progress; echo $((6 * 7)) ends\\r"]});
            return new Promise(done => terminal.messageReceived.connect((_, {content}) => {
                if ((text += content).includes("42 ends")) done(text);
            }));
        }"""
    )
    assert "Next: " in said
