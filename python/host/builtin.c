/* Vector3, Array, Callable and the rest: each is a Variant in a Python object, and the engine does the work. */
#include "host.h"

Py box_type, box_types[TYPE_COUNT];
static Link containers = {&containers, &containers}, others = {&others, &others};

Py box_variant(Variant *moved) {
    int type = moved->type;
    Box *box = (Box *)PyType_GenericAlloc(box_types[type], 0);
    if (!box) {
        destroy(moved);
        return NULL;
    }
    box->value = *moved;
    if (!is_inline(type)) chain(type >= TYPE(CALLABLE) && type <= TYPE(ARRAY) ? &containers : &others, &box->link);
    return (Py)box;
}

static void release(Box *box) {
    unchain(&box->link);
    Variant value = box->value;
    box->value.type = TYPE(NIL);
    destroy(&value);
}

static void release_all(Link *list) {
    while (list->next != list) release((Box *)((char *)list->next - offsetof(Box, link)));
}

void release_boxes(bool only_containers) {
    release_all(&containers);
    if (!only_containers) release_all(&others);
}

static void box_dealloc(Py self) {
    Py type = self->type;
    release((Box *)self);
    PyObject_Free(self);
    Py_DecRef(type);
}

static Py box_new(Py class, Py values, Py keywords) {
    char type = 0;
    while (type < TYPE_COUNT && box_types[(int)type] != class) type++;
    if (type == TYPE_COUNT) return PyErr_Format(PyExc_TypeError, "%R is not a Variant type", class);
    Py_ssize_t count = PyTuple_Size(values);
    if ((keywords && PyDict_Size(keywords)) || count > MAX_ARGUMENTS)
        return PyObject_CallMethod(hooks, "refuse_construction", "OO", class, values);

    Py items[MAX_ARGUMENTS];
    for (Py_ssize_t index = 0; index < count; index++) items[index] = PyTuple_GetItem(values, index);
    Arguments arguments;
    if (!convert_arguments(&arguments, items, count, &type, count == 1)) return NULL;
    Variant made;
    GDExtensionCallError error;
    godot.variant_construct(type, &made, arguments.pointers, arguments.count, &error);
    destroy_arguments(&arguments);
    if (error.error || made.type != type) {
        destroy(&made);
        return PyObject_CallMethod(hooks, "refuse_construction", "OO", class, values);
    }
    return box_variant(&made);
}

static Py evaluate(GDExtensionVariantOperator operator, Py left, Py right) {
    /* The boxed side says what a tuple or numpy array on the other side stands for. */
    char type = ((Box *)(PyType_IsSubtype(left->type, box_type) ? left : right))->value.type;
    Arguments operands;
    if (!convert_arguments(&operands, (Py[]){left, right}, 2, (char[]){type, type}, 2)) {
        if (!PyErr_ExceptionMatches(PyExc_TypeError) && !PyErr_ExceptionMatches(PyExc_ReferenceError)) return NULL;
        PyErr_Clear();
        return new_reference(Py_NotImplemented);
    }
    Variant result;
    GDExtensionBool valid;
    godot.variant_evaluate(operator, operands.pointers[0], operands.pointers[1], &result, &valid);
    destroy_arguments(&operands);
    if (valid) return take_variant(&result);
    bool explained = result.type == TYPE(STRING) && type != TYPE(STRING) && type != TYPE(STRING_NAME);
    destroy(&result);
    return explained ? PyErr_Format(PyExc_ZeroDivisionError, "division by zero") : new_reference(Py_NotImplemented);
}

#define OPERATOR(name) GDEXTENSION_VARIANT_OP_##name
static Py box_add(Py left, Py right) { return evaluate(OPERATOR(ADD), left, right); }
static Py box_subtract(Py left, Py right) { return evaluate(OPERATOR(SUBTRACT), left, right); }
static Py box_multiply(Py left, Py right) { return evaluate(OPERATOR(MULTIPLY), left, right); }
static Py box_divide(Py left, Py right) { return evaluate(OPERATOR(DIVIDE), left, right); }
static Py box_remainder(Py left, Py right) { return evaluate(OPERATOR(MODULE), left, right); }

static Py evaluate_unary(GDExtensionVariantOperator operator, Py self) {
    Py result = evaluate(operator, self, Py_None);
    if (result != Py_NotImplemented) return result;
    Py_DecRef(result);
    return PyErr_Format(PyExc_TypeError, "%R has no sign", self->type);
}
static Py box_negative(Py self) { return evaluate_unary(OPERATOR(NEGATE), self); }
static Py box_positive(Py self) { return evaluate_unary(OPERATOR(POSITIVE), self); }

static Py box_compare(Py self, Py other, int comparison) {
    static const GDExtensionVariantOperator operators[] = {
        [Py_LT] = OPERATOR(LESS), [Py_LE] = OPERATOR(LESS_EQUAL), [Py_EQ] = OPERATOR(EQUAL),
        [Py_NE] = OPERATOR(NOT_EQUAL), [Py_GT] = OPERATOR(GREATER), [Py_GE] = OPERATOR(GREATER_EQUAL)};
    return evaluate(operators[comparison], self, other);
}

static int box_bool(Py self) { return godot.variant_booleanize(&((Box *)self)->value); }
static Py_ssize_t box_hash(Py self) { return (uint32_t)godot.variant_hash(&((Box *)self)->value); }
static Py box_str(Py self) { return stringify(&((Box *)self)->value); }

static Py make_builtin_type(Py module, Py arguments) {
    const char *name;
    int type;
    if (!PyArg_ParseTuple(arguments, "si", &name, &type)) return NULL;
    PyType_Spec spec = {strdup(name), sizeof(Box), 0, 0, (PyType_Slot[]){{Py_tp_dealloc, box_dealloc}, {0}}};
    box_types[type] = PyType_FromSpecWithBases(&spec, box_type);
    return new_reference(box_types[type]);
}

static Py get_item(Py module, Py values) {
    Py self, key;
    Arguments arguments;
    if (!PyArg_ParseTuple(values, "OO", &self, &key) || !convert_arguments(&arguments, (Py[]){self, key}, 2, NULL, 0))
        return NULL;
    Variant item;
    GDExtensionBool valid;
    godot.variant_get(arguments.pointers[0], arguments.pointers[1], &item, &valid);
    destroy_arguments(&arguments);
    if (valid) return take_variant(&item);
    destroy(&item);
    return PyErr_Format(PyExc_KeyError, "%S", key);
}

/* Changes the box in place, so Python offers it only for containers, or on a fresh copy. */
static Py set_item(Py module, Py values) {
    Py self, key, item;
    char types[2] = {TYPE(NIL)};
    Arguments arguments;
    if (!PyArg_ParseTuple(values, "O!OOb", box_type, &self, &key, &item, &types[1]) ||
        !convert_arguments(&arguments, (Py[]){key, item}, 2, types, 2))
        return NULL;
    GDExtensionBool valid;
    godot.variant_set(&((Box *)self)->value, arguments.pointers[0], arguments.pointers[1], &valid);
    destroy_arguments(&arguments);
    return PyBool_FromLong(valid);
}

bool add_builtin_types(Py module) {
    static PyMethodDef functions[] = {
        {"make_builtin_type", make_builtin_type, METH_VARARGS},
        {"get_item", get_item, METH_VARARGS},
        {"set_item", set_item, METH_VARARGS},
        {0}};
    PyType_Slot slots[] = {
        {Py_tp_new, box_new}, {Py_tp_dealloc, box_dealloc}, {Py_tp_richcompare, box_compare},
        {Py_tp_hash, box_hash}, {Py_tp_str, box_str}, {Py_nb_bool, box_bool}, {Py_nb_add, box_add},
        {Py_nb_subtract, box_subtract}, {Py_nb_multiply, box_multiply}, {Py_nb_true_divide, box_divide},
        {Py_nb_remainder, box_remainder}, {Py_nb_negative, box_negative}, {Py_nb_positive, box_positive}, {0}};
    box_type = PyType_FromSpec(&(PyType_Spec){"godot.Box", sizeof(Box), 0, TYPE_BASE, slots});
    return box_type && PyModule_AddObjectRef(module, "Box", box_type) == 0 && PyModule_AddFunctions(module, functions) == 0;
}
