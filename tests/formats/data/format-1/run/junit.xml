<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="hardgate" tests="7" failures="1" errors="0" skipped="2" time="0.170">
<testsuite name="words" tests="7" failures="1" errors="0" skipped="2" time="0.087">
<testcase classname="words" name="same" time="0.017" file="words.eval.yml" line="32"/>
<testcase classname="words" name="fixed" time="0.012" file="words.eval.yml" line="40"/>
<testcase classname="words" name="regressed" time="0.021" file="words.eval.yml" line="46"><failure type="fail" message="$.word: c → x (0 of 2 trials passed)">$.word: c → x (0 of 2 trials passed)</failure></testcase>
<testcase classname="words" name="edited" time="0.015" file="words.eval.yml" line="51"/>
<testcase classname="words" name="missed" time="0.013" file="words.eval.yml" line="56"><skipped type="known_miss" message="Known miss: No entry."></skipped></testcase>
<testcase classname="words" name="skipped" time="0.000" file="words.eval.yml" line="64"><skipped type="skipped" message="Later."></skipped></testcase>
<testcase classname="words" name="added" time="0.009" file="words.eval.yml" line="70"/>
</testsuite>
</testsuites>
