import polars as pl

import whyso

MODEL = 'fact blocked("00123"), blocked("AB-1")\nask code: text\nlet stop = blocked(code)\nlet same = code'


def test_a_code_typed_in_full_width_matches(tmp_path):
    kb, codes = whyso.loads(MODEL), ["００１２３", "ＡＢ－１", "００１２４"]
    assert [kb.query("stop", given={"code": code})["stop"].value for code in codes] == [True, True, False]
    assert kb.score(pl.DataFrame({"code": codes}), "stop")["stop"].to_list() == [True, True, False]
    (tmp_path / "in.csv").write_text("\n".join(["code", *codes]), "utf-8")
    kb.score_file(tmp_path / "in.csv", "stop", output=tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == list(
        zip(codes, [True, True, False], strict=True)
    )


def test_full_width_characters_among_other_scripts_stay():
    assert whyso.loads(MODEL).query("same", given={"code": "第１章"})["same"].value == "第１章"
