"""Readers answer, see a model's advice, and answer again (Zhang 2023; Kim et al. 2024).

The forecast holds the final answer. The first answer and the advice's own are side answers, which
are graded, and overruled, in the same way.
"""
