"""The Table page and `/api/score` read and write a table as the command does."""

import json
import re

CSV = {"Content-Type": "text/csv"}


def test_a_network_takes_its_columns_as_evidence(serve, tmp_path):
    (model := tmp_path / "rain.kb").write_text("chance rain: 0.2\nif rain then wet with chance 0.9\n")
    client, table = serve(model).client, b"id,wet\na,yes\n"
    assert client.post("/api/score", content=table, headers=CSV).text == "id,wet,rain,error\na,yes,1,\n"
    page = client.post("/table", files={"table": ("t.csv", table)}).text
    assert re.findall("<h3>(.*)</h3>", page) == ["rain"]


def test_a_column_overrides_the_model_only_if_it_is_stated(refund):
    client, table = refund.client, b"delay,age,eligible\n120,70,no\n"
    reply = client.post("/api/score", content=table, headers=CSV)
    assert reply.text.endswith(",264,\n") and '"eligible"' in json.loads(reply.headers["Whyso-Notes"])[0]
    assert client.post("/api/score?stated=eligible", content=table, headers=CSV).text.endswith(",0,\n")
    assert "were not read" in client.post("/table", files={"table": ("t.csv", table)}).text
    page = client.post("/table", files={"table": ("t.csv", table)}, data={"stated": "Eligible\r\n"}).text
    assert client.get(re.search(r'"(/table/[^"?]+)"', page)[1]).text.endswith(",0,\n")


def test_a_download_is_saved_as_the_upload_was(refund):
    table = "Claims in May\r\nname;delay;age\r\nJiří Dvořák;91;70\r\n".encode("cp1250")
    upload = {"files": {"table": ("may.csv", table)}, "data": {"encoding": "cp1250"}}
    page = refund.client.post("/table", **upload).text
    assert "may.csv:1 " in page and "upload.csv" not in page
    scored = refund.client.get(re.search(r'"(/table/[^"?]+)"', page)[1]).content
    assert scored == "name;delay;age;refund;error\r\nJiří Dvořák;91;70;200,2;\r\n".encode("cp1250")
