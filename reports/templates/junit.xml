<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="isomer" failures="{{ summary.findings | length }}" time="{{ summary.elapsed_seconds | round(3) }}">
{% for suite in suites %}
  <testsuite name="{{ suite.target }}" tests="{{ suite.findings | length + suite.skipped | length + suite.passed | length }}" failures="{{ suite.findings | length }}" errors="0" skipped="{{ suite.skipped | length }}" timestamp="{{ summary.started }}">
  {% for finding in suite.findings %}
    <testcase classname="{{ suite.target }}" name="{{ finding.id }}: {{ finding.signature }}">
      <failure type="{{ finding.kind }}" message="{{ finding.symptom }}">{{ finding.occurrences | counted("occurrence") }} in {{ finding.jobs | join(", ") }}. See {{ finding.dir }}/index.html</failure>
    </testcase>
  {% endfor %}
  {% for skipped in suite.skipped %}
    <testcase classname="{{ suite.target }}" name="{{ skipped.job }}"><skipped message="{{ skipped.reason }}"/></testcase>
  {% endfor %}
  {% for job in suite.passed %}
    <testcase classname="{{ suite.target }}" name="{{ job }}"/>
  {% endfor %}
  </testsuite>
{% endfor %}
</testsuites>
