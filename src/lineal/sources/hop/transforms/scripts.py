"""Transforms that hold code, which is followed by the names of the fields that it mentions."""

from lineal.sources.hop.javascript import names_in, read_script
from lineal.sources.hop.rules import Effect, computes, described, mentioned, opaque, rule
from lineal.sources.hop.visit import Visit


def _script(each: str, code: str) -> Effect:
    def effect(visit: Visit) -> None:
        # Type -1 is a sample that the editor once showed, and that does not run.
        live = (one for one in visit.each(each) if one.value("jsScript_type") != "-1")
        text = "\n".join(one.value(*code.split()) for one in live) or visit.text("script")
        script, made = read_script(text, visit.value_of), []
        for item in visit.each("fields/field"):
            name = visit.text("name", item)
            names = script.made_from.get(name, {name}) if script.is_straight else script.mentioned
            known = script.texts.get(name)
            known = known and visit.variables.resolve(known)
            made.append((visit.text("rename", item) or name, mentioned(visit, names), known))
        if "SKIP_TRANSFORMATION" in script.mentioned or "SKIP_PIPELINE" in script.mentioned:
            visit.shape(mentioned(visit, script.mentioned), "script")
        # These change fields, or make rows, that the transform does not list.
        if any(call in text for call in ("putRow", ".setValue(", "row[", "fireToDB")):
            opaque(visit)
        for name, used, known in made:
            visit.make(name, used, described("script of", used, name), known)
        visit.outcome.variables |= script.sets

    return effect


def _java_class(visit: Visit) -> None:
    code = "\n".join(visit.texts("definitions/definition/class_source"))
    values = visit.texts("usage_parameters/usage_parameter/parameter_value")
    used = mentioned(visit, names_in(code) | set(values))
    opaque(visit)
    for name in visit.texts("fields/field/field_name"):
        visit.make(name, used, described("java of", used, name))


def _java_filter(visit: Visit) -> None:
    visit.shape(mentioned(visit, names_in(visit.text("condition"))), "filter")


RULES = {
    "ScriptValueMod ScriptValue Script": rule(
        "runs JavaScript", _script("jsScripts/jsScript", "jsScript_script")
    ),
    "SuperScript": rule("runs a script", _script("scripts/script", "scriptBody")),
    "UserDefinedJavaClass": rule("runs Java", _java_class),
    "Janino": rule(
        "calculates fields in Java",
        computes("formula", "replace_field field_name", "formula_string", names_in),
    ),
    "JavaFilter": rule("filters rows", _java_filter),
}
