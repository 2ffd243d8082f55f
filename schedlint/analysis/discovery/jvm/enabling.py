"""Whether it is certain that nothing switches on Spring's `@Scheduled`."""

from __future__ import annotations

import re
from functools import cache

from schedlint.model import Evidence, Span
from schedlint.source.index import Index
from schedlint.source.jvm.packages import SUFFIXES

_ENABLERS = (
    "EnableScheduling",
    "ScheduledAnnotationBeanPostProcessor",
    "SchedulingConfiguration",
    ":annotation-driven",
)
_BUILD_FILES = ("pom.xml", ".gradle", ".gradle.kts", ".versions.toml")
_GROUP = re.compile(rb"<groupId>\s*([^<\s]+)|[\"']([\w.-]+):[\w.-]+[:\"']|\bgroup\s*[:=]\s*[\"']([\w.-]+)")
# Any other library may switch scheduling on for its own ends, as Spring Session and Spring Cloud do.
_PASSIVE = re.compile(
    rb"org\.springframework(\.(boot|data|kafka|security))?|net\.javacrumbs\.shedlock|org\.projectlombok|org\.postgresql"
    rb"|com\.mysql|mysql|org\.mariadb\.jdbc|com\.h2database|org\.flywaydb|org\.liquibase|io\.micrometer|org\.slf4j"
    rb"|(org\.(apache\.(commons|maven)|jetbrains|junit|mockito|testcontainers)|com\.fasterxml|jakarta|javax)(\..*)?|junit"
)
_PROJECT_GROUP = re.compile(rb"(?m)^(?: {0,4}|\t)<groupId>([^<]+)|^group\s*=?\s*[\"']([\w.-]+)")


def never_enabled(index: Index, span: Span) -> Evidence | None:
    return (
        Evidence(span, "is scheduled here, and the application has no `@EnableScheduling`") if _is_off(index) else None
    )


@cache
def _is_off(index: Index) -> bool:
    files = index.files
    if any(files.containing(text, (*SUFFIXES, ".xml", ".groovy", ".scala")) for text in _ENABLERS):
        return False
    builds = [files.read(path) for path in files.ending(*_BUILD_FILES)]
    # A library leaves it to its user, and in a build of several modules we cannot tell what is whose.
    if not builds or not files.containing("@SpringBootApplication", SUFFIXES) or files.unreadable:
        return False
    foreign = [b"".join(found) for data in builds for found in _GROUP.findall(data)]
    for data in builds:
        for own in (b"".join(found) for found in _PROJECT_GROUP.findall(data)[:1]):
            if own in foreign:
                foreign.remove(own)
    hidden = re.compile(rb"starter-(?:session|integration)|fileTree|files\(|apply\W+from")
    return bool(foreign) and all(map(_PASSIVE.fullmatch, foreign)) and not any(map(hidden.search, builds))
