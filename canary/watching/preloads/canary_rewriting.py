"""Puts calls to canary_noting into Python code. Every line keeps its number."""

from __future__ import annotations

import ast

from canary_noting import CALLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any


def rewritten(source: bytes, path: str, name: str) -> CodeType:
    tree = ast.fix_missing_locations(_Rewriter(name).visit(ast.parse(source, path)))
    code: CodeType = compile(tree, path, "exec", dont_inherit=True)
    return code


class _Rewriter(ast.NodeTransformer):
    def __init__(self, name: str) -> None:
        self._name = name

    def generic_visit(self, node: ast.AST) -> ast.AST:
        kept = {f: getattr(node, f) for f in ("annotation", "returns") if hasattr(node, f)}
        vars(node).update(dict.fromkeys(kept))
        super().generic_visit(node)
        vars(node).update(kept)
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                setattr(node, field, [part for each in block for part in self._marked(each)])
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        operator, right = type(node.ops[0]).__name__, node.comparators[0]
        is_with_a_truth = isinstance(right, ast.Constant) and isinstance(right.value, bool)
        if len(node.ops) > 1 or (operator.startswith("Is") and not is_with_a_truth):
            return node
        return self._note("compare", node, ast.Constant(operator), node.left, right)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if (name := getattr(node.func, "attr", None) or getattr(node.func, "id", "")) in CALLS:
            is_a_field = name == "get" and node.args and isinstance(node.args[0], ast.Constant)
            name = "field" if is_a_field else name
            node.func = self._note("calling", node, ast.Constant(name), node.func)
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        names = {getattr(each, "id", "") for each in ast.walk(node.type)} if node.type else None
        is_broad = names is None or bool(names & {"Exception", "BaseException"})
        call = self._note("caught", node, ast.Constant(is_broad))
        node.body.insert(0, ast.copy_location(ast.Expr(call), node))
        return node

    def visit_Match(self, node: Any) -> ast.AST:
        self.generic_visit(node)
        parts = (part for case in node.cases for part in ast.walk(case.pattern))
        values: Any = tuple(each.value for each in parts if isinstance(each, ast.Constant))
        node.subject = self._note("choosing", node.subject, node.subject, ast.Constant(values))
        found: ast.AST = node
        return found

    def _marked(self, statement: ast.stmt) -> list[ast.stmt]:
        """A docstring, and an import from __future__, must stay first."""
        is_a_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if is_a_text or getattr(statement, "module", "") == "__future__":
            return [statement]
        call = self._note("reach", statement, ast.Constant(statement.col_offset))
        return [ast.copy_location(ast.Expr(call), statement), statement]

    def _note(self, function: str, at: Any, *arguments: ast.expr) -> ast.expr:
        noting = ast.Attribute(ast.Name("__canary__", ast.Load()), function, ast.Load())
        place: Any = (self._name, at.lineno)
        return ast.copy_location(ast.Call(noting, [ast.Constant(place), *arguments], []), at)
