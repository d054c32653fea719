"""Gives the variant's own code the 64-bit default integer that numpy has on a desktop.

numpy itself cannot be given one: its compiled users, such as scikit-learn, rely on the default
being as wide as a pointer. So when the variant is compiled, each call that might make or sum
default integers goes through `_wide`, which leaves all but the libraries' functions as they are.
"""

import ast
import builtins
import sys
from collections.abc import Callable
from functools import partial
from types import CodeType, ModuleType
from typing import Any

_HOOK = "__dda_wide__"
_LIBRARIES = ("numpy", "pandas", "scipy", "sklearn")

#: These would add or multiply in 32 bits.
_REDUCERS = frozenset(
    """sum prod cumsum cumprod nansum nanprod nancumsum nancumprod cumulative_sum cumulative_prod
    trace reduce accumulate""".split()  # noqa: SIM905
)
#: These give default integers, or take a dtype without the keyword.
_MAKERS = frozenset(
    """array asarray asanyarray arange astype dtype to_numpy fromiter full zeros ones empty
    full_like zeros_like ones_like empty_like where select repeat tile append concatenate stack
    hstack vstack column_stack diff indices bincount unique histogram digitize count_nonzero nonzero
    flatnonzero argwhere argsort argmax argmin lexsort searchsorted factorize randint choice
    permutation binomial negative_binomial multinomial poisson geometric hypergeometric
    zipf issubdtype""".split()  # noqa: SIM905
)


def install() -> None:
    setattr(builtins, _HOOK, _wide)


def compiled(source: bytes, path: str) -> CodeType:
    # Not `ast.parse`, whose frame would stand in the report of a syntax error.
    tree: Any = compile(source, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    for node in list(ast.walk(tree)):
        match node:
            case ast.Attribute(value=ast.Name(id="np" | "numpy"), attr="int_"):
                node.attr = "int64"
            case ast.Compare(left=ast.Attribute(attr="dtype" | "dtypes"), comparators=[other]):
                if not isinstance(node.ops[0], ast.Is | ast.IsNot):
                    node.comparators = [_int_as_int64(other)]
            case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)):
                takes_dtype = any(keyword.arg == "dtype" for keyword in node.keywords)
                if takes_dtype or name in _REDUCERS or name in _MAKERS:
                    hook = ast.copy_location(ast.Name(_HOOK, ast.Load()), node.func)
                    node.func = ast.copy_location(ast.Call(hook, [node.func], []), node.func)
    code: CodeType = compile(tree, path, "exec", dont_inherit=True)
    return code


def _int_as_int64(node: ast.expr) -> ast.expr:
    """For `column.dtype == int`, which would be false of every 64-bit column."""
    match node:
        case ast.Name(id="int") | ast.Constant(value="int"):
            return ast.copy_location(ast.Constant("int64"), node)
        case ast.Tuple() | ast.List():
            node.elts = list(map(_int_as_int64, node.elts))
    return node


def _wide(function: Any) -> Any:
    owner = getattr(function, "__self__", None)
    if isinstance(owner, ModuleType):
        owner = None
    home = getattr(function if owner is None else type(owner), "__module__", None)
    if isinstance(home, str) and home.partition(".")[0] in _LIBRARIES:
        return partial(_call, function, owner)
    return function


def _call(function: Callable[..., Any], owner: Any, /, *arguments: Any, **options: Any) -> Any:
    numpy = sys.modules["numpy"]
    name = getattr(function, "__name__", "")
    if "dtype" in options:
        options["dtype"] = _wide_dtype(options["dtype"])
    if name in ("astype", "dtype", "issubdtype"):
        return function(*map(_wide_dtype, arguments), **options)
    arguments = tuple(numpy.int64 if argument is int else argument for argument in arguments)
    if options.get("dtype") is not None or "out" in options or any(map(_is_dtype, arguments)):
        return function(*arguments, **options)
    if name in _REDUCERS:
        return _reduce(function, owner, arguments, options)
    result = function(*arguments, **options)
    # `asarray` may hand back the very array, which the caller then expects to share.
    shared = name == "to_numpy" or any(result is argument for argument in arguments)
    return result if shared else _widened(result)


def _wide_dtype(dtype: Any) -> Any:
    if isinstance(dtype, dict):
        return {column: _wide_dtype(each) for column, each in dtype.items()}
    is_default = dtype is int or (isinstance(dtype, str) and dtype in ("int", "int_"))
    return sys.modules["numpy"].int64 if is_default else dtype


def _is_dtype(argument: Any) -> bool:
    """Whether it may ask for 32 bits in so many words."""
    if isinstance(argument, str):
        return argument.lstrip("<=") in ("int32", "i4", "intp")
    return isinstance(argument, type | sys.modules["numpy"].dtype)


def _reduce(
    function: Callable[..., Any], owner: Any, arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    numpy, pandas = sys.modules["numpy"], sys.modules.get("pandas")
    if isinstance(owner, numpy.ufunc):
        if owner not in (numpy.add, numpy.multiply):
            return function(*arguments, **options)
        owner = None
    operand = arguments[0] if owner is None and arguments else owner
    if pandas and isinstance(operand, pandas.Series | pandas.DataFrame):
        # pandas takes no dtype here. Its sums are 64-bit as they are.
        if function.__name__ != "sum":
            operand = _widened_frame(operand)
            if owner is None:
                arguments = (operand, *arguments[1:])
            else:
                function = getattr(operand, function.__name__)
    elif isinstance(operand, numpy.ndarray | list | tuple | range):
        dtype_is_positional = len(arguments) > (2 if owner is None else 1)
        if not dtype_is_positional and (wide := _accumulator(numpy.asarray(operand).dtype)):
            options["dtype"] = wide
    return _widened(function(*arguments, **options))


def _accumulator(dtype: Any) -> str | None:
    if not isinstance(dtype, sys.modules["numpy"].dtype) or dtype.itemsize >= 8:
        return None
    return {"b": "int64", "i": "int64", "u": "uint64"}.get(dtype.kind)


def _widened_frame(frame: Any) -> Any:
    if frame.ndim == 1:
        return frame.astype(_accumulator(frame.dtype) or frame.dtype)
    narrow = {name: wide for name, dtype in frame.dtypes.items() if (wide := _accumulator(dtype))}
    return frame.astype(narrow) if narrow else frame


def _widened(result: Any) -> Any:
    numpy = sys.modules["numpy"]
    if type(result) is tuple:
        return tuple(map(_widened, result))
    if isinstance(result, numpy.ndarray | numpy.generic) and result.dtype == numpy.int32:
        return result.astype(numpy.int64)
    return result
