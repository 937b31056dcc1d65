"""The ops-info files, one for each SoC."""

from .names import first_config, snake_case


def files(operators, chosen_socs):
    """A chosen SoC gets every operator, even one whose definition does not list it."""
    texts = {}
    for operator in operators:
        for soc in chosen_socs or operator["configs"]:
            config = operator["configs"].get(soc) or first_config(operator)
            name = f"aic-{soc}-ops-info.ini"
            texts[name] = texts.get(name, "") + section(operator, config)
    return texts


def section(operator, config):
    settings = {}
    for side in ("input", "output"):
        for index, tensor in enumerate(config[f"{side}s"]):
            settings |= tensor_settings(f"{side}{index}", tensor)
    if operator["attributes"]:
        settings["attr.list"] = ",".join(attribute["name"] for attribute in operator["attributes"])
    for attribute in operator["attributes"]:
        settings |= attribute_settings(attribute)
    settings |= config["options"]
    settings.setdefault("prebuildPattern.value", "Opaque")
    settings.setdefault("coreType.value", "AiCore")
    settings.setdefault("opFile.value", snake_case(operator["type"]))
    settings.setdefault("opInterface.value", snake_case(operator["type"]))
    return f"[{operator['type']}]\n" + "".join(f"{key}={value}\n" for key, value in settings.items())


def tensor_settings(prefix, tensor):
    settings = {"name": tensor["name"], "dtype": ",".join(tensor["dtypes"]), "format": ",".join(tensor["formats"])}
    if tensor["unknown_shape_formats"]:
        settings["unknownshape_format"] = ",".join(tensor["unknown_shape_formats"])
    settings["shape"] = "all"
    settings["paramType"] = tensor["presence"]
    if tensor["value_depend"]:
        settings["valueDepend"] = tensor["value_depend"]
    return {f"{prefix}.{key}": value for key, value in settings.items()}


def attribute_settings(attribute):
    settings = {"type": attribute["type"], "value": "all", "paramType": attribute["presence"]}
    if attribute["presence"] == "optional" and attribute["default"] is not None:
        settings["defaultValue"] = attribute["default"]
    return {f"attr_{attribute['name']}.{key}": value for key, value in settings.items()}
