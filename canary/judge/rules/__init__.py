"""Each rule looks at one observation, and gives a finding if its reason applies."""
