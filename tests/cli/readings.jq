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

# Of the readings of frequencies and sensors
def of_cpu($cpu): map(select(.cpu == $cpu));
def of_package($id): map(select(.package == $id and .core == null and .statistic == null));
def of_machine: map(select(.package == null));
def about($value): .value | between($value * 0.999; $value * 1.001);
