"""The ways of writing a dialogue. None of them knows Django or a particular back end."""
