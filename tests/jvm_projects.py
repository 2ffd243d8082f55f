"""Small Java and Kotlin projects, with the imports written for them."""

from textwrap import dedent

PACKAGES = [
    "java.time", "java.util", "java.util.concurrent", "org.quartz", "org.springframework.scheduling",
    "org.springframework.scheduling.annotation", "org.springframework.scheduling.config",
    "org.springframework.scheduling.support",
]  # fmt: skip


def source(name, code, *imports, package="shop", module=""):
    """One file, such as `Jobs.java`. Its code starts on line 2."""
    kotlin = name.endswith(".kt")
    wildcards = [f"{each}.*" for each in (*PACKAGES, *(["kotlin.concurrent"] if kotlin else []))]
    head = " ".join([f"package {package};", *(f"import {each};" for each in (*wildcards, *imports))])
    path = f"{module}src/main/{'kotlin' if kotlin else 'java'}/{package.replace('.', '/')}/{name}"
    return {path: f"{head}\n{dedent(code).strip()}\n"}


def java(members, *imports):
    """The class `Jobs`, with these members from line 3."""
    return source("Jobs.java", f"class Jobs {{\n{dedent(members).strip()}\n}}", *imports)


def kotlin(members, *imports):
    return source("Jobs.kt", f"class Jobs {{\n{dedent(members).strip()}\n}}", *imports)


def resource(name, text, module=""):
    return {f"{module}src/main/resources/{name}": text}
