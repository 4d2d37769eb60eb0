"""docs/architecture.md says that there is no import circle. import-linter checks only the layers."""

import grimp

from whyso.language.graphs import components


def test_no_modules_import_each_other():
    graph = grimp.build_graph("whyso", cache_dir=None)
    groups = components(sorted(graph.modules), graph.find_modules_directly_imported_by)
    assert [group for group in groups if len(group) > 1] == []
