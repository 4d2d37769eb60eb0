"""Notes on rules that lose data without an error."""

import pytest

import whyso

SALES = "fact sale(1, ann, 10), sale(2, ann, 10), wage(ann) = 5\n"
PRICES = "fact price(tea) = 2, price(milk) = 2, basket(tea), basket(milk), basket(soap)\n"
LIMITS = "ask size: whole number from 1 to 5\nfact limit(1) = 10, limit(3) = 30\nlet x = limit(size)\n"


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        (SALES + "if sale(I, C, A) then spent(C, A)\nlet x = sum(A where spent(C, A))", ["merged_rows"]),
        (SALES + "if sale(_, C, A) then spent(C, A)\nlet x = mean(A where spent(C, A))", ["merged_rows"]),
        (SALES + "if sale(I, C, A) then spent(I, C, A)\nlet x = sum(A where spent(I, C, A))", []),
        (SALES + "if sale(I, C, A) then spent(C, A)\nlet x = max(A where spent(C, A))", []),
        (SALES + "if sale(I, C, A) then buyer(C)\nlet x = sum(wage(C) where buyer(C))", []),
        (SALES + "if sale(I, C, A) then s(A)\nif s(A) then t(A)\nlet x = sum(A where t(A))", ["merged_rows"]),
        (PRICES + "if basket(I) and A = price(I) then s(A)\nlet x = sum(A where s(A))", ["merged_rows"]),
        (PRICES + "if basket(I) then s(price(I))\nlet x = sum(A where s(A))", ["merged_rows"]),
        (PRICES + "if basket(I) then s(I, price(I))\nlet x = sum(A where s(I, A))", []),
        (SALES + "if sale(I, C, A) and B = 2 * A then s(I, C, B)\nlet x = sum(A where s(I, C, A))", []),
        (PRICES + "rule r then price(jam) = 3\nlet x = sum(price(I) where basket(I))", ["unchecked_key"]),
        (PRICES + "rule r then price(jam) = 3\nif price(I) > 2 then dear(I)", []),
        (LIMITS + "if N in 4 to 5 then limit(N) = 30 + N", ["unchecked_key"]),
        (LIMITS + "if N in 4 to 5 then limit(N) = 30 + N\ndefault limit(N) = 0", []),
    ],
)
def test_check_notes_them(text, kinds):
    findings = whyso.loads(text).check().findings
    assert [each.kind for each in findings if each.kind in ("merged_rows", "unchecked_key")] == kinds
