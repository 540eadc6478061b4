"""Pure functions of arrays of counts. Undefined is NaN here, and becomes null with a reason in the results."""
