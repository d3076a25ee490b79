# SPDX-License-Identifier: MIT
# Words for the filters of assert_readings.

def between($low; $high): type == "number" and . >= $low and . <= $high;
def named($name): map(select(.name == $name));
def values_of: map(.value);
def total: values_of | add;
def only: if length == 1 then .[0] else error("expected one reading, got \(length)") end;

# Of one reading
def is($value): .status == "ok" and .value == $value;
def is($low; $high): .status == "ok" and (.value | between($low; $high));
def missing($status): .status == $status and has("value") and .value == null and .reason > "";

# Of the readings of threads and processes
def of($comm): map(select(.comm == $comm));
