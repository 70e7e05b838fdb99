"""Many runs on one question: planning, training and comparing them."""
