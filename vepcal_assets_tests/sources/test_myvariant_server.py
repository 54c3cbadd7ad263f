"""The stand-in against answers recorded from the real server code."""

import json
from collections import Counter

import pytest
import requests

from vepcal_assets_tests.sources.myvariant_server import MyVariantServer, simulated_documents

NOT_IMITATED = ("facet", "sort on", "dotfield", "always_list", "batch")  # vepcal never asks for these


@pytest.fixture
def exchanges(real_data):
    return json.loads((real_data / "myvariant" / "server_exchanges.json").read_text())


def document(chrom, position, records, **dbnsfp):
    return {
        "_id": f"chr{chrom}:g.{position}A>G",
        "chrom": chrom,
        "clinvar": {"rcv": records},
        "dbnsfp": dbnsfp,
    }


def without_licence(hit):
    return {
        key: {k: v for k, v in part.items() if k != "_license"} for key, part in hit.items() if key[0] != "_"
    }


def test_answers_match_the_recorded_ones(exchanges):
    label = {"clinical_significance": "Pathogenic"}
    many = [document("1", position, label, revel={"score": 0.5}) for position in range(2500)]
    few = [
        document("X", 5, label, **{"gerp++": {"rs": 4.0}}),
        document("11", 5, label, aa=[{"pos": -1}, {"alt": "X", "pos": 3}, {"alt": "L", "pos": 9}]),
    ]
    replayed = [e for e in exchanges if "path" in e and not e["case"].startswith(NOT_IMITATED)]
    assert len(replayed) == 24
    scroll_ids = {}
    with MyVariantServer() as server:
        for exchange in replayed:
            case, params, expected = exchange["case"], dict(exchange["params"]), exchange["body"]
            server.serve(many[:1200] if "hg38" in case else many + few)
            if "scroll_id" in params:
                params["scroll_id"] = scroll_ids.get(params["scroll_id"], params["scroll_id"])
            response = requests.get(server.url.removesuffix("/v1") + exchange["path"], params, timeout=10)
            body = response.json()
            assert response.status_code == exchange["status"], case
            if "hits" not in expected:
                assert body == {k: v for k, v in expected.items() if not k.startswith("root_")}, case
                continue
            assert (body.keys(), body["total"]) == (expected.keys(), expected["total"]), case
            assert len(body["hits"]) == exchange.get("hits_before_shortening", len(expected["hits"])), case
            if expected["hits"] and "always_list" not in params:
                assert without_licence(body["hits"][0]) == without_licence(expected["hits"][0]), case
            if "_scroll_id" in body:
                assert scroll_ids.setdefault(expected["_scroll_id"], body["_scroll_id"]) == body["_scroll_id"]


def test_the_same_labels_match_a_query(exchanges):
    cases = [e for e in exchanges if "matched" in e and "review_status" not in e["q"]]
    labels = sorted({label for case in cases for label in case["matched"]})
    documents = [
        document("2", number, [{"clinical_significance": part} for part in label.split(" + ")])
        for number, label in enumerate(labels)
    ]
    label_of = {d["_id"]: label for d, label in zip(documents, labels, strict=True)}
    assert len(cases) == 5
    with MyVariantServer(documents) as server:
        for case in cases:
            hits = requests.get(f"{server.url}/query", {"q": case["q"], "size": 99}, timeout=10).json()[
                "hits"
            ]
            assert sorted(label_of[hit["_id"]] for hit in hits) == case["matched"]


def test_simulated_documents_are_seeded_distinct_and_of_mixed_shape():
    documents = list(simulated_documents(300, seed=1))
    assert documents == list(simulated_documents(300, seed=1)) != list(simulated_documents(300, seed=2))
    assert len({d["_id"] for d in documents}) == 300
    shapes = Counter(type(d["dbnsfp"].get("revel", {}).get("score")) for d in documents)
    assert shapes.keys() == {float, list, type(None)}
