from graphlib import TopologicalSorter

import grimp


def test_no_module_is_in_a_cycle():
    # import-linter compares siblings, so it misses a cycle between a module and its own package.
    graph = grimp.build_graph("pynoise", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("pynoise.errors") < order.index("pynoise")
