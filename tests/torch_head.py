"""FeatLLM's head as a plain torch loop, a member and a fold at a time: the oracle for the NumPy version."""

import torch
from torch.nn.functional import cross_entropy, one_hot

from tabsense.learn.featllm.head import EPOCH_COST


def fit_head(member, labels, n_classes, held_out, learning_rate=0.01, max_epochs=200):
    truths, targets = torch.tensor(member.truths, dtype=torch.float64), torch.tensor(labels)
    owners = one_hot(torch.tensor(member.rule_classes), n_classes).double()
    history = [[] for _ in range(max_epochs + 1)]  # each epoch's weights in each fold
    losses = [EPOCH_COST * epoch for epoch in range(max_epochs + 1)]
    for validation in torch.tensor(held_out):
        weights = (1 / (owners @ owners.sum(0))).requires_grad_()
        optimiser = torch.optim.Adam([weights], lr=learning_rate)
        for epoch in range(max_epochs + 1):
            logits = (truths * weights) @ owners
            history[epoch].append(weights.detach().clone())
            if validation.any():
                losses[epoch] += cross_entropy(
                    logits[validation], targets[validation], reduction="sum"
                ).item()
            elif epoch == max_epochs or (logits.argmax(1) == targets).all():
                return weights.detach().numpy()
            optimiser.zero_grad()
            cross_entropy(logits[~validation], targets[~validation]).backward()
            optimiser.step()
            weights.data.clamp_(min=0)
    return torch.stack(history[losses.index(min(losses))]).mean(0).numpy()
