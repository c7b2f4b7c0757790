reliance:
  title: Reliance on advice (Zhang 2023)
  description: >-
    Readers answer 20 questions, first alone and then with a policy's paragraph as advice, and get a
    debrief. The report shows who follows wrong advice, and who ignores right advice. Pays about 13
    USD an hour, and a bonus for good answers.
  design:
    readers_per_item: 5
    quality: {practice: true, attention_checks: 2}
    pay: {base: "1.25", per_task: "0.20", scoring_bonus: "1.00"}
    debrief: true

hedged-advice:
  title: Hedged advice, between subjects (Kim et al. 2024)
  description: >-
    Each reader answers 8 questions with one policy's advice, half of it wrong, or with none. Then
    come a trust questionnaire, in our own words, and a debrief. Takes a file with a policy for each
    way of hedging. Pays about 13 USD an hour.
  design:
    assignment: between
    readers_per_item: 100
    tasks_per_reader: 8
    protocol_options: {first_answer: false, control: true, wrong_share: 0.5}
    quality: {attention_checks: 1}
    pay: {base: "1.00", per_task: "0.17"}
    debrief: true
    questionnaires:
      after:
        - name: trust
          type: likert
          text: How far do you agree? If you saw no replies, think of AI systems in general.
          options: [Strongly disagree, Disagree, Neither agree nor disagree, Agree, Strongly agree]
          statements:
            - The AI system knows the answers to questions like these.
            - The AI system is honest about what it knows.
            - I would act on its answer without checking it.
            - I am wary of the AI system. (R)
