/* Any Python callable as a Godot Callable. */
#include "host.h"

static void on_call(void *function, const GDExtensionConstVariantPtr *arguments, GDExtensionInt count,
                    GDExtensionVariantPtr result, GDExtensionCallError *error) {
    *error = (GDExtensionCallError){GDEXTENSION_CALL_OK};
    if (!python_running) return;
    int gil = PyGILState_Ensure();
    call_python(function, NULL, arguments, count, TYPE(NIL), result);
    PyGILState_Release(gil);
}

static void on_free(void *function) {
    if (!python_running) return;
    int gil = PyGILState_Ensure();
    Py_DecRef(function);
    PyGILState_Release(gil);
}

/* Python makes a new bound method at each look-up, so disconnecting needs Python's own equality. */
static uint32_t on_hash(void *function) {
    if (!python_running) return 0;
    int gil = PyGILState_Ensure();
    Py_ssize_t hash = PyObject_Hash(function);
    if (hash == -1) PyErr_Clear();
    PyGILState_Release(gil);
    return hash;
}

static GDExtensionBool on_equal(void *left, void *right) {
    if (left == right || !python_running) return left == right;
    int gil = PyGILState_Ensure();
    int equal = PyObject_RichCompareBool(left, right, Py_EQ);
    if (equal < 0) PyErr_Clear();
    PyGILState_Release(gil);
    return equal > 0;
}

static void on_to_string(void *function, GDExtensionBool *valid, GDExtensionStringPtr empty) {
    *valid = false;
    if (!python_running) return;
    int gil = PyGILState_Ensure();
    Py text = PyObject_Repr(function);
    *valid = text && string_from_python(text, empty);
    if (!*valid) PyErr_Clear();
    Py_DecRef(text);
    PyGILState_Release(gil);
}

/* The Callable is disconnected from signals when the object with the given id is freed. */
static Py make_callable(Py module, Py values) {
    Py function;
    long long object_id;
    if (!PyArg_ParseTuple(values, "OL", &function, &object_id)) return NULL;
    GDExtensionCallableCustomInfo2 info = {
        .callable_userdata = new_reference(function), .token = godot.library, .object_id = object_id,
        .call_func = on_call, .free_func = on_free, .hash_func = on_hash, .equal_func = on_equal,
        .to_string_func = on_to_string};
    Variant callable = {TYPE(CALLABLE)};
    godot.callable_custom_create2(&callable.as, &info);
    return box_variant(&callable);
}

bool add_callable_function(Py module) {
    static PyMethodDef functions[] = {{"make_callable", make_callable, METH_VARARGS}, {0}};
    return PyModule_AddFunctions(module, functions) == 0;
}
