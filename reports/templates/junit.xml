<?xml version="1.0" encoding="UTF-8"?>
{% macro standing(entry) %}{{ [entry.status | replace("_", " "), entry.ticket, entry.note] | select | join("; ") }}{% endmacro %}
{% macro counts(suites) %}{% for name in ["tests", "failures", "skipped"] %} {{ name }}="{{ suites | map(attribute=name) | sum }}"{% endfor %} errors="0"{% endmacro %}
<testsuites name="isomer"{{ counts(suites) }} time="{{ summary.elapsed_seconds | round(3) }}">
{% for suite in suites %}
  <testsuite name="{{ suite.target }}"{{ counts([suite]) }} timestamp="{{ summary.started }}">
  {% for finding in suite.findings %}
    <testcase classname="{{ suite.target }}" name="{{ finding.known_as or finding.id }}: {{ finding.signature }}">
    {% if finding.new %}
      <failure type="{{ finding.kind }}" message="{{ finding.symptom }}">{{ standing(finding) }}
{{ finding.occurrences | counted("occurrence") }} in {{ finding.jobs | join(", ") }}. See {{ finding.dir }}/index.html</failure>
    {% else %}
      <skipped message="{{ standing(finding) }}"/>
    {% endif %}
    </testcase>
  {% endfor %}
  {% for known in suite.absent %}
    <testcase classname="{{ suite.target }}" name="{{ known.id }}: {{ known.signature }}">
    {% if known.status == "fixed" %}
      <system-out>{{ standing(known) }}</system-out>
    {% else %}
      <skipped message="{{ standing(known) }}; {{ known.reason }}"/>
    {% endif %}
    </testcase>
  {% endfor %}
  {% for skipped in suite.skipped_jobs %}
    <testcase classname="{{ suite.target }}" name="{{ skipped.job }}"><skipped message="{{ skipped.reason }}"/></testcase>
  {% endfor %}
  {% for job in suite.passed_jobs %}
    <testcase classname="{{ suite.target }}" name="{{ job }}"/>
  {% endfor %}
  </testsuite>
{% endfor %}
</testsuites>
