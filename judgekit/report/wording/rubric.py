"""What is said of a rubric's criteria."""

about = "{criteria:list}: {said}"
unjudged = "No judge has answered {criteria:quoted}, so those labels are left out."
