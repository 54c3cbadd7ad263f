"""The report in a browser."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from vepcal_assets_tests.project import Project
from vepcal_assets_tests.report.reading import genes_that_differ

pytestmark = pytest.mark.service
MARKUP, LONG_NAME = "</script><img src=x>", "a_long_name_" * 3 + "v2"
SETTINGS = f"""
[truth.assay]
file = "assay.csv"
[predictors.revel]
[predictors.alphamissense]
[predictors.sift]
[predictors.{LONG_NAME}]
column = "mine"
damaging = "low"
"""
A4_TEXT_WIDTH = 695  # pixels, within the margins

# The text that is under 7 pt, lies outside the window, or spills out of its cell or figure.
FAULTY_TEXT = """() => {
  const faults = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode, parent = text.parentElement, range = new Range();
    range.selectNode(text);
    const box = range.getBoundingClientRect();
    if (!text.data.trim() || !box.width) continue;
    const room = (parent.closest("svg, td, th, li") ?? document.body).getBoundingClientRect();
    const zoom = parent.ownerSVGElement?.getScreenCTM().a ?? 1;
    const points = parseFloat(getComputedStyle(parent).fontSize) * zoom * 0.75;
    const spills = box.left < room.left - 1 || box.right > Math.min(room.right + 1, innerWidth);
    if (points < 7 || spills) faults.push(text.data);
  }
  return faults;
}"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A second release, with warnings, gene thresholds, a truth set, long names and markup for a gene.

    SIFT has too few scores for thresholds of its own, and those go against the labels in GENE9.
    """
    rows = genes_that_differ().replace({"GENE3": MARKUP, "GENE5": "INF2"})
    rows["mine"] = -rows["REVEL"] / 7000
    harmful = (rows["label"] == "Pathogenic") != (rows["gene"] == "GENE9")
    rows["SIFT"] = harmful.map({True: 0.0, False: 0.5}).where((rows["gene"] == "GENE9") | (rows.index < 30))
    assay = genes_that_differ(3000, genes=1).assign(pos=lambda rows: rows["pos"] + 10**6, gene="GENE7")
    assay = assay.drop(columns=["AlphaMissense", "protein_change"])
    assay.loc[assay.index % 3 == 1, "REVEL"] = 0.9999
    project = Project(tmp_path_factory.mktemp("report")).write(assay, "assay.csv").configure(SETTINGS)
    project.write(rows[:4000]).publish()
    rows.loc[0, "label"] = "Benign"
    project.write(rows).publish()
    return project


@pytest.fixture(scope="module")
def release(lab):
    return lab.latest()


@pytest.fixture
def report(release, page):
    """The open report. It must fetch nothing and log nothing."""
    address, faults, requested = (release / "report.html").as_uri(), [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda request: requested.append(request.url))
    page.goto(address)
    yield page
    assert (faults, {url for url in requested if not url.startswith("data:")}) == ([], {address})


def card(report, gene, predictor=None):
    report.get_by_role("searchbox").fill(f" {gene.lower()} ")
    expect(report.locator("#found h3")).to_have_text(gene)
    if predictor:
        report.locator("#found select").select_option(label=predictor)
    return report.locator("#found")


# Types each score into the box, and gives back what it answers.
ANSWERS = """(box, scores) => scores.map((score) => {
  box.value = score;
  box.dispatchEvent(new Event("input"));
  return document.querySelector("#found output").textContent;
})"""


def test_the_score_box_gives_the_points_that_grading_gives(report, lab):
    sets = set()
    for title in ("REVEL", "AlphaMissense", "SIFT", LONG_NAME):
        name, rows = title.lower(), []
        for gene in ("GENE7", "GENE9", "INF2"):
            found = card(report, gene, title)
            cuts = np.array([float(text[2:]) for text in found.locator(".ladder li b").all_text_contents()])
            assert len(cuts) > 1
            beside = [cuts * (1 + gap) for gap in (0, 1e-9, -1e-9, 1e-6, -1e-6, 1e-3, -1e-3)]
            scores = np.concatenate([*beside, cuts.astype(np.float32)])
            scores = [repr(score) for score in scores[scores <= 1].tolist()]
            answers = found.locator("input").evaluate(ANSWERS, scores)
            rows += [
                (gene, *pair) for pair in zip(scores, (int(one.split()[0]) for one in answers), strict=True)
            ]
        options = found.locator("[data-part=options]").text_content().split()[2:]
        sets.add(re.sub(r"\d\S+", "release", " ".join(options)))
        table = pd.DataFrame(rows, columns=["gene", "mine" if title == LONG_NAME else title, "on_the_card"])
        lab.write(table.assign(Consequence="missense_variant"), "scores.csv")
        files = [str(lab.folder / "scores.csv"), "--output", str(lab.folder / f"{name}.csv")]
        assert lab.vepcal("grade", *files, *options).exit_code == 0
        graded = pd.read_csv(lab.folder / f"{name}.csv")
        assert graded[f"{name}_points"].tolist() == graded["on_the_card"].tolist()
    assert {"--thresholds published", "--thresholds release --by-gene"} <= sets


def test_the_score_box_gives_no_points_for_what_is_no_score(report):
    answers = (
        card(report, "GENE7", "REVEL").locator("input").evaluate(ANSWERS, ["0,9", "1.2", "0x1", "1e999"])
    )
    assert not any("PP3" in answer or "BP4" in answer for answer in answers)
    assert answers[1] == "No score of REVEL lies outside 0 to 1."


def test_a_card_has_one_set_of_thresholds_with_outside_truth_beside_the_labels(report):
    found = card(report, "GENE7")
    expect(found.locator(".ladder")).to_have_count(1)
    expect(found.locator("[data-part=verdict]")).to_contain_text(
        "Use REVEL with this release's gene thresholds, but do not rely on its PP3 +4"
    )
    expect(found.locator("[data-part=tests] tbody th")).to_have_text(
        ["The release's labels", "Truth set assay"]
    )
    # The labels set these thresholds, so they cannot show them to hold.
    expect(found.locator("[data-part=tests] tbody tr").first.locator(".holds")).to_have_count(0)
    [answer] = found.locator("input").evaluate(ANSWERS, ["1"])
    assert "contradicted in GENE7 by the truth set assay" in answer
    citation = found.locator("[data-part=citation]").text_content()
    assert all(cut in citation for cut in found.locator(".ladder li b").all_text_contents())
    assert "contradicted by the truth set assay" in citation


def test_a_gene_that_contradicts_thresholds_is_never_told_to_use_them(report, release):
    found = card(report, "GENE9", "SIFT")
    expect(found.locator("[data-part=verdict]")).not_to_contain_text("SIFT")
    expect(found.locator("[data-part=doubts]")).to_have_text(
        "In GENE9, PP3 and BP4 are contradicted by the gene's labelled variants."
    )
    answer = pd.read_csv(release / "tables/sift_genes.csv").set_index("gene")["answer"]["GENE9"]
    assert "do not rely" in answer
    assert "Use the" not in answer


def test_a_card_counts_wrong_evidence_and_never_calls_a_gene_concordant(report, release):
    discordant = pd.read_csv(release / "tables/revel_genes_discordant.csv").query(
        "gene.str.startswith('GENE')"
    )
    variant = discordant.iloc[-1]
    listed = card(report, variant["gene"]).locator("[data-part=discordant] tr", has_text=variant["variant"])
    expect(listed).to_contain_text(f"REVEL {variant['score']}")
    genes = pd.read_csv(release / "tables/revel_genes_advised.csv")
    gene = genes[genes["gene"].str.startswith("GENE") & (genes["pp3_benign"] > 0)].iloc[0]
    found = card(report, gene["gene"], "REVEL")
    expect(found).to_contain_text(f"{gene['pp3_benign']} of {gene['n_benign']} benign get it")
    expect(found).not_to_contain_text("No variant")


@pytest.mark.revel_only
def test_the_labels_of_a_releases_one_gene_cannot_confirm_its_own_thresholds(project, page):
    rows = genes_that_differ(3000, genes=1)
    project.write(rows.assign(REVEL=rows["REVEL"] ** 0.1)).publish()
    page.goto((project.latest() / "report.html").as_uri())
    found = card(page, "GENE0")
    expect(found.locator("[data-part=verdict]")).to_contain_text("this release's thresholds")
    expect(found.locator("[data-part=tests]")).to_contain_text("not contradicted")
    expect(found.locator(".holds")).to_have_count(0)


def test_an_absent_gene_says_so_and_near_names_are_only_offered(report):
    report.get_by_role("searchbox").fill("NF2")
    expect(report.get_by_role("button", name="INF2")).to_be_visible()
    report.get_by_role("searchbox").press("Enter")
    expect(report.locator("#status")).to_contain_text("no gene named NF2")
    expect(report.get_by_role("searchbox")).to_have_value("NF2")
    expect(report.locator("#found")).to_be_empty()


def test_the_search_suggests_genes_and_keeps_text_as_text(report):
    search = report.get_by_role("searchbox")
    search.fill("img")
    report.get_by_role("button", name=MARKUP).click()
    expect(report.locator("#found h3")).to_have_text(MARKUP)
    search.fill("<b>absent")
    expect(report.locator("#status")).to_contain_text("no gene named <b>absent")
    expect(report.locator("#found")).to_be_empty()
    assert report.locator("img, #status b").count() == 0


def test_an_address_can_name_a_gene(report):
    report.goto(report.url + "#gene=GENE7")
    expect(report.locator("#found h3")).to_have_text("GENE7")
    expect(report.locator("#found h3")).to_be_in_viewport()


def test_the_ranking_sorts_and_leads_to_a_predictor(report):
    table = report.locator("table.sortable").first
    for _ in range(2):
        table.get_by_role("button", name="AUROC").click()
    first = table.locator("tbody a").first
    expect(first).to_have_text("SIFT")
    first.click()
    expect(report.locator("#p-sift figure").first).to_be_in_viewport()
    expect(report.get_by_role("navigation")).to_be_in_viewport()


@pytest.mark.parametrize("width", [390, 768, 1280, "A4"])
def test_no_text_is_clipped_or_under_7_points(report, width):
    report.get_by_role("searchbox").fill("GENE7")
    expect(report.locator("#found h3")).to_have_text("GENE7")
    report.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    report.emulate_media(media="print" if width == "A4" else "screen")
    report.set_viewport_size({"width": A4_TEXT_WIDTH if width == "A4" else width, "height": 900})
    assert report.evaluate(FAULTY_TEXT) == []
    assert report.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_table_keeps_its_header_on_a_second_printed_page(report):
    report.locator("table.sortable").first.evaluate("""table => {
      const row = table.tBodies[0].rows[0];
      for (let n = 0; n < 40; n++) row.after(row.cloneNode(true));
      document.body.replaceChildren(table);
    }""")
    printed = subprocess.run(["pdftotext", "-", "-"], input=report.pdf(), capture_output=True, check=True)
    first, second, *_ = printed.stdout.decode().split("\f")
    assert "AUROC" in first
    assert "AUROC" in second


def test_it_reads_and_prints_without_scripts(release, page):
    plain = page.context.browser.new_page(java_script_enabled=False)
    plain.goto((release / "report.html").as_uri())
    expect(plain.locator("#lookup")).to_be_hidden()
    expect(plain.get_by_text("in the best-covered genes")).to_be_visible()
    folded = plain.locator("#p-revel table").first
    expect(folded).to_be_hidden()
    plain.emulate_media(media="print")
    assert folded.evaluate("table => table.checkVisibility()")
