# The runs behind docs/results.md, by section. A run's key is its folder; `published` is shown beside it.
# "*" marks a published figure from other data or other splits.
amharic-posts:
  settings: {data: amharic-posts}
  note: The stacks are of the models above them, and the encoder in `stack` is `minilm`.
  runs:
    am: {model: xlm-r, card: am, verdicts: true, published: "0.55* (corpus author; 0.89* with AfriBERTa)"}
    am-mbert: {model: mbert, published: "0.94* (Ethio-Fake, Amharic mBERT)"}
    am-minilm: {model: minilm, epochs: 1, verdicts: true}
    am-svm: {model: svm, verdicts: true, published: "0.93* (Ethio-Fake)"}
    am-logreg: {model: logreg}
    am-naive-bayes: {model: naive-bayes}
    am-decision-tree: {model: decision-tree}
    am-random-forest: {model: random-forest}
    am-gradient-boosting: {model: gradient-boosting}
    am-lstm: {model: lstm}
    am-cnn: {model: cnn}
    am-bilstm: {model: bilstm}
    am-gru: {model: gru, published: "0.89* (Ethio-Fake)"}
    am-stack-ml:
      model: stack-ml
      members: [am-logreg, am-gradient-boosting, am-svm, am-decision-tree, am-random-forest, am-naive-bayes]
      published: "0.99* (Ethio-Fake's stacking, with social context)"
    am-stack-nn: {model: stack-nn, members: [am-cnn, am-lstm, am-bilstm, am-gru]}
    am-stack: {model: stack, members: [am-minilm, am-svm, am-naive-bayes]}
    am-best: {model: best, seeds: 2, published: "0.937* accuracy"}
urdufake-2021:
  settings: {data: urdufake-2021}
  note: The task's winner, a linear model, scored 0.679.
  runs:
    ur: {model: xlm-r, card: ur, verdicts: true}
    ur-mbert: {model: mbert, max_length: 256}
    ur-minilm: {model: minilm, verdicts: true, epochs: 2, max_length: 192}
    ur-svm: {model: svm, verdicts: true}
    ur-lstm: {model: lstm}
    ur-mucs: {model: mucs, published: "0.552"}
    ur-best: {model: best, seeds: 2, published: "0.679"}
urdufake-2020:
  settings: {data: urdufake-2020}
  note: "`best` was designed partly on urdufake-2021's training set, which contains this test set."
  runs:
    ur20-charcnn-roberta: {model: charcnn-roberta, max_length: 256, published: "0.907 (with Urdu RoBERTa; ours is XLM-R)"}
    ur20-char-dnn: {model: char-dnn, published: "0.810"}
    ur20-bigru: {model: bigru, published: "0.807"}
    ur20-fasttext-mlp: {model: fasttext-mlp, published: "0.788"}
    ur20-vote: {model: vote, published: "0.770"}
    ur20-svm: {model: svm}
    ur20-best: {model: best, seeds: 2, published: "0.907"}
ax-to-grind:
  settings: {data: ax-to-grind}
  note: Duplicates are removed. The published system probably kept them.
  runs:
    ax-svm: {model: svm}
    ax-best: {model: best, seeds: 2, published: "0.956* accuracy"}
covid-constraint:
  settings: {data: covid-constraint}
  note: The task's winner, an ensemble with extra data, scored 0.987 weighted F1.
  runs:
    en: {model: roberta, card: en, verdicts: true}
    en-bert: {model: bert, epochs: 1}
    en-xlm-r: {model: xlm-r, epochs: 1}
    en-minilm: {model: minilm, verdicts: true, epochs: 1}
    en-svm: {model: svm, verdicts: true}
    en-lstm: {model: lstm}
    en-stacked-lstm: {model: stacked-lstm}
    en-best: {model: best, seeds: 2, published: "0.987 weighted F1"}
isot-3k:
  settings: {data: isot-3k, with_title: true}
  note: Titles are joined to the text, and vectors are trained on the training split.
  runs:
    isot-bilstm-glove: {model: bilstm-glove, published: "0.986* accuracy (full ISOT, real GloVe)"}
    isot-svm: {model: svm}
dubawa:
  settings: {data: dubawa}
  note: >-
    The `esan-` rows are the Nigerian experiment, without balancing and with SMOTE. The rarer class is `real`.
    The other rows use class weights.
  runs:
    ng: {model: xlm-r, card: ng, verdicts: true}
    ng-mbert: {model: mbert}
    ng-svm: {model: svm, verdicts: true}
    ng-lstm: {model: lstm}
    ng-best: {model: best, seeds: 3}
    ng-esan-lstm: {model: esan-lstm}
    ng-esan-lstm-smote: {model: esan-lstm, balance: smote, published: "0.929* accuracy (about 100 articles)"}
    ng-esan-cnn-lstm: {model: esan-cnn-lstm}
    ng-esan-cnn-lstm-smote: {model: esan-cnn-lstm, balance: smote}
    ng-esan-knn: {model: esan-knn}
    ng-esan-knn-smote: {model: esan-knn, balance: smote}
    ng-esan-svm: {model: esan-svm}
    ng-esan-svm-smote: {model: esan-svm, balance: smote}
    ng-esan-logreg: {model: esan-logreg}
    ng-esan-logreg-smote: {model: esan-logreg, balance: smote}
liar, text only:
  settings: {data: liar}
  runs:
    liar-svm: {model: svm, published: "0.624 accuracy"}
    liar-naive-bayes: {model: naive-bayes}
    liar-lstm: {model: lstm}
liar, with context:
  settings: {data: liar, context: "subject,speaker,job,state,party,venue"}
  note: "`context` reads the six columns alone; the others read the text too. The leaking count columns are never loaded."
  runs:
    liar-context: {model: context}
    liar-svm-both: {model: svm}
    liar-naive-bayes-both: {model: naive-bayes}
    liar-lstm-both: {model: lstm}
liar-6:
  settings: {data: liar-6}
  runs:
    liar6-logreg: {model: logreg}
buzzfeed-facebook:
  settings: {data: buzzfeed-facebook, context: "Post Type,share_count,reaction_count,comment_count"}
  note: No text. The test rows come from pages that training never saw.
  runs:
    buzzfeed-context: {model: context}
