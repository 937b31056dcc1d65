"""Never compiled: only its path counts."""
