"""Algorithm 1 as it reads, on an ANSP model's own weights: the tests' oracle and the baseline.

Every state is a prefix encoded afresh, and every action value is a mean of sampled roll-outs. It
shares the weights and the input layer with the library, and none of the other arithmetic.
Sequences are time first, and an action is 0 (drop) or 1 (keep).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence

from ansp_lib.models.ansp import ANSP
from ansp_lib.models.ansp.selector import Policy, Score
from ansp_lib.models.layers import BiLSTM
from ansp_lib.train import Batch


def ordinary(encoder: BiLSTM) -> nn.LSTM:
    """PyTorch's bidirectional LSTM, holding the encoder's own parameters.

    On a GPU this moves them in memory, so do not share the model with a recorded CUDA graph.
    """
    onward = encoder.onward
    lstm = nn.LSTM(onward.input_size, onward.hidden_size, bidirectional=True, device="meta")
    for suffix, direction in (("", onward), ("_reverse", encoder.backward)):
        for name, weight in direction.named_parameters():
            setattr(lstm, name + suffix, weight)
    lstm.flatten_parameters()
    return lstm


def state(lstm: nn.LSTM, x: Tensor, actions: Tensor) -> Tensor:
    """Eq. 2 and 3: the state, (rows, 2 hidden), after the actions so far, (steps so far, rows)."""
    if not len(actions):
        return x.new_zeros(x.shape[1], 2 * lstm.hidden_size)
    return lstm(actions[..., None] * x[: len(actions)])[0][-1]


def final_states(lstm: nn.LSTM, x: Tensor, lengths: Tensor) -> Tensor:
    """Eq. 6 and 16: both directions' final states, (rows, 2 hidden)."""
    _, (final, _) = lstm(pack_padded_sequence(x, lengths.cpu(), enforce_sorted=False))
    return torch.cat(list(final), 1)


def logit(score: Score, states: Tensor) -> Tensor:
    """W s + b, for the policy or the discriminator."""
    return states @ torch.cat([score.onward, score.backward]) + score.bias


def keep_probability(policy: Policy, previous: Tensor, token: Tensor) -> Tensor:
    """Eq. 4: G(keep | the state before the token), (rows,)."""
    sight = 0 if policy.word is None else token @ policy.word
    return torch.sigmoid(logit(policy.state, previous) + sight)


def right_label(model: ANSP, states: Tensor, binary: Tensor) -> Tensor:
    """D: the discriminator's probability of each row's binary label, (rows,)."""
    true = torch.sigmoid(logit(model.discriminator, states))
    return torch.where(binary == 1, true, 1 - true)


def generate(model: ANSP, lstm: nn.LSTM, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Line 10: the actions and G(keep), each (steps, rows), and the state after each action."""
    actions = x.new_zeros(0, x.shape[1])
    keep, states = [], [state(lstm, x, actions)]
    for token in x:
        keep.append(keep_probability(model.selector.policy, states[-1].detach(), token.detach()))
        action = torch.bernoulli(keep[-1].detach()) if model.training else (keep[-1] > 0.5).float()
        actions = torch.cat([actions, action[None]])
        states.append(state(lstm, x, actions))
    return actions, torch.stack(keep), torch.stack(states[1:])


@torch.no_grad()
def sampled_action_values(
    model: ANSP,
    lstm: nn.LSTM,
    x: Tensor,
    actions: Tensor,
    binary: Tensor,
    lengths: Tensor,
    rollouts: int = 8,
) -> Tensor:
    """Lines 11 to 13, eq. 7 to 9: Q of dropping and of keeping each token, (2, steps, rows).

    A roll-out holds the actions up to t-2, draws the one at t-1 from the roll-out policy, and
    tries both at t. The roll-outs of a position run side by side, as one batch.
    """
    copies, labels = x.repeat(1, rollouts, 1), binary.repeat(rollouts)
    values = x.new_zeros(2, *actions.shape)
    for t in range(len(x)):
        rolled = actions[:t].repeat(1, rollouts)
        previous = torch.full_like(labels, 0.5)  # before the first token, D can only guess
        if t:
            held = state(lstm, x, actions[: t - 1])
            keep = keep_probability(model.selector.rollout, held, x[t - 1])
            rolled[-1] = torch.bernoulli(keep.repeat(rollouts))
            previous = right_label(model, state(lstm, copies, rolled), labels)
        for action in (0, 1):
            tried = functional.pad(rolled, (0, 0, 0, 1), value=action)
            now = right_label(model, state(lstm, copies, tried), labels)
            rewards = torch.where(lengths.repeat(rollouts) == t + 1, -now, previous - now)
            values[action, t] = rewards.view(rollouts, -1).mean(0)
    return values


def adversarial(model: ANSP, states: Tensor, binary: Tensor) -> Tensor:
    """Eq. 10 on some states, (states, 2 hidden), with the gradient reversed into the encoder."""
    if not len(states):
        return states.new_zeros(())
    states.register_hook(torch.neg)
    return functional.binary_cross_entropy_with_logits(logit(model.discriminator, states), binary)


def literal_losses(
    model: ANSP, batch: Batch, rollouts: int = 8, padded: int = 80
) -> dict[str, Tensor]:
    """Lines 9 to 34 for the whole model, under the names that ``ANSP.losses`` gives them."""
    settings, binary, common = model.settings, batch["binary"], ordinary(model.common)
    x, lengths = model.inputs(batch)
    x = functional.pad(x, (0, 0, 0, 0, 0, max(padded - len(x), 0)))
    real = torch.arange(len(x), device=x.device)[:, None] < lengths
    sided = binary >= 0  # Task 1 reads only the rows that are true or false
    counted = real & sided

    actions, keep, states = generate(model, common, x)
    values = sampled_action_values(model, common, x, actions, binary, lengths, rollouts)
    expected = (torch.stack([1 - keep, keep]) * values).sum(0)
    objective = ((expected * counted).sum(0) / lengths).mean()  # eq. 13
    keep_rate = keep[real].mean()
    policy = settings.guard * (keep_rate - settings.keep_target) ** 2 - objective

    f_s = final_states(common, actions[..., None] * x, lengths)
    f_p = final_states(ordinary(model.private), x, lengths)
    on_prefixes = adversarial(model, states[counted], binary.expand_as(counted)[counted])
    adv = (on_prefixes + adversarial(model, f_s[sided], binary[sided])) / 2
    unit_s, unit_p = (functional.normalize(f - f.mean(0)) for f in (f_s, f_p))
    ind = ((unit_s.T @ unit_p) ** 2).sum() / len(binary) ** 2  # eq. 19
    s, p = (settings.kl_scale * f_s).softmax(1), (settings.kl_scale * f_p).log_softmax(1)
    similarity = functional.kl_div(p, s, reduction="batchmean")
    diff = 1 / (similarity + 0.001)  # eq. 20 and 21
    task = functional.cross_entropy(model.classify(f_p), batch["labels"])  # eq. 18

    total = task + settings.alpha * adv + settings.beta * ind + settings.gamma * diff  # eq. 22
    parts = {"task": task, "adv": adv, "ind": ind, "diff": diff}
    return parts | {"policy": policy, "keep_rate": keep_rate, "loss": total + policy}


def literal_step(
    model: ANSP,
    optimiser: torch.optim.Optimizer,
    batch: Batch,
    rollouts: int = 8,
    padded: int = 80,
) -> Tensor:
    """One update in float32, clipped as the trainer clips it. Returns the loss."""
    optimiser.zero_grad()
    loss = literal_losses(model, batch, rollouts, padded)["loss"]
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimiser.step()
    return loss.detach()
