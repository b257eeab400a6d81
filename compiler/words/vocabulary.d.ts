/** The word lists that page scripts share with Go. script.go writes it. */
declare function vocabulary(): {
  /** The name or label of a field for a one-time code. */
  oneTimeCode: RegExp;
  /** The button of a form that takes a password and does not sign in with it. */
  accountChange: RegExp;
};
