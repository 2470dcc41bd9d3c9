"""The paper's human studies: people against the model, and what comes of physicians' corrections."""
